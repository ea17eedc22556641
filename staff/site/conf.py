"""Sphinx's settings for the students' site."""

from docutils import nodes
from math_core import LatexToMathML

project = html_title = "Validating machine-learning models"
extensions = ["myst_nb"]
exclude_patterns = ["downloads"]
nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False
html_math_renderer = "mathml"  # MathJax would be fetched from another host.


def write_formula(translator, node):
    block = isinstance(node, nodes.math_block)
    mathml = LatexToMathML().convert_with_local_state(node.astext(), displaystyle=block)
    translator.body.append(f'<div class="formula">{mathml}</div>' if block else mathml)
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
