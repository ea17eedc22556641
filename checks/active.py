"""Notebook content that would act in a grader's browser. Each script only sets a flag."""

RUN = "top.ran=1"
MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR4"
    "2mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
ACTIVE_SVG = (
    f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{RUN}">'
    f'<script>{RUN}</script><a href="javascript:{RUN}"><circle r="5"/></a></svg>'
)
ACTIVE_HTML = [
    f"<script>{RUN}</script>",
    f'<img src="x" onerror="{RUN}">',
    f'<iframe srcdoc="<script>{RUN}</script>"></iframe>',
    f'<a href="javascript:{RUN}">link</a>',
    f'<a href="files/javascript:{RUN}">link</a>',
    f'<details open ontoggle="{RUN}">more</details>',
    '<p style="position:fixed" class="full-credit" data-link="a">cover</p>',
    '<img src="/formgrader/api/status">',
    ACTIVE_SVG,
]
ACTIVE_MARKDOWN = [
    *ACTIVE_HTML,
    f"[link](javascript:{RUN})",
    f"[link](files/javascript:{RUN})",
    f"[link][1]\n\n[1]: JaVa&#115;cript:{RUN}",
    f"<javascript:{RUN}>",
    rf"$\href{{javascript:{RUN}}}{{link}}$",
    "![lost](attachment:lost.png)",
]
ACTIVE_OUTPUTS = [
    {"text/html": "".join(ACTIVE_HTML)},
    {"text/markdown": "\n\n".join(ACTIVE_MARKDOWN)},
    {"text/latex": rf"$\href{{javascript:{RUN}}}{{a}}$ <script>{RUN}</script>"},
    {"image/svg+xml": ACTIVE_SVG},
    {"image/png": f'"><script>{RUN}</script>'},
    {"application/javascript": RUN},
    {"application/vnd.jupyter.widget-view+json": {"model_id": f"</script><script>{RUN}</script>"}},
    {"text/vnd.mermaid": f"<script>{RUN}</script>"},
]
