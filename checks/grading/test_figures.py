"""A figure that is drawn once has the pixels that Jupyter's way gives it."""

import base64
import io

import pytest
from PIL import Image

PLOTS = [
    "plt.plot([1e7, 1e7 + 1]); plt.title('two\\nlines', loc='left')",
    "plt.plot([1, 2], label='outside'); plt.legend(bbox_to_anchor=(1.5, 1))",
    "plt.plot([1, 2]); plt.annotate('far', (1, 2), (3, 5), arrowprops={})",
    "plt.imshow([[1, 2]]); plt.colorbar(label='heat'); plt.suptitle('above', y=1.2)",
    "plt.plot([1, 2]); plt.twiny().set_xlabel('top'); plt.title('higher')",
    "plt.table([[1, 2]], rowLabels=['a long label'])",
    "plt.gca().inset_axes([1, 1, 0.4, 0.4]).set_title('inset')",
    "plt.figure().add_subplot(projection='3d').set_zlabel('depth')",
    "plt.subplots(2, 2, layout='constrained')",
]
USUAL = "%config InlineBackend.print_figure_kwargs = {'bbox_inches': 'tight', 'dpi': 'figure'}"


@pytest.mark.parametrize("plot", PLOTS)
def test_the_picture_is_the_usual_one(run_cells, plot):
    drawing = f"import matplotlib.pyplot as plt\n{plot};"
    quick, _, usual = run_cells(drawing, USUAL, drawing)
    files = [base64.b64decode(each.outputs[0].data["image/png"]) for each in (quick, usual)]
    one, other = (Image.open(io.BytesIO(each)) for each in files)
    assert (one.size, one.tobytes()) == (other.size, other.tobytes())
    assert files[0] != files[1]  # Their compression shows that both ways were taken.


def test_a_figure_is_drawn_once(run_cells):
    count = "drawn = []\nplt.gcf().canvas.mpl_connect('draw_event', drawn.append);"
    cells = run_cells(f"import matplotlib.pyplot as plt\nplt.plot([1, 2])\n{count}", "len(drawn)")
    assert cells[1].outputs[0].data["text/plain"] == "1"
