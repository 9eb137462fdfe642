"""Sphinx settings. The build needs no network."""

import warnings

from sklearn.exceptions import ConvergenceWarning
from sphinx_gallery.sorting import ExplicitOrder

import sklearn_bayes_hd

project = "sklearn-bayes-hd"
release = sklearn_bayes_hd.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "matplotlib.sphinxext.plot_directive",
    "numpydoc",
    "sphinx_design",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "literal"

# A reference must resolve, unless it is the full name of another project's object.
nitpicky = True
nitpick_ignore_regex = [
    ("py:.*", r"(arviz|joblib|matplotlib|numpy|pandas|scipy|sklearn)\..*"),
    ("py:mod", "logging"),
]

autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

plot_include_source = True
plot_html_show_source_link = plot_html_show_formats = False
plot_formats = [("png", 130)]

GALLERY = [
    "plot_auto.py",
    "plot_credible_sets.py",
    "plot_fine_mapping.py",
    "plot_relevant_features.py",
    "plot_tic_tac_toe.py",
    "plot_grid_search.py",
    "plot_classifier_comparison.py",
    "plot_voting_convergence.py",
    "plot_irrelevant_features.py",
    "plot_naive_bayes_bias.py",
    "plot_mixture_bias.py",
    "plot_splitting.py",
    "plot_english_text.py",
]
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "within_subsection_order": ExplicitOrder(GALLERY),
    "backreferences_dir": "generated/backreferences",
    "doc_module": ("sklearn_bayes_hd",),
    "capture_repr": (),
    "download_all_examples": False,
    "remove_config_comments": True,
    "write_computation_times": False,
}
# An example must not show results from chains that disagree, unless it says so.
warnings.filterwarnings("error", category=ConvergenceWarning)

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_copyright = False
html_show_sourcelink = False
# The pages are short, and their code samples need the width.
html_theme_options = {"secondary_sidebar_items": {"generated/*": ["page-toc"]}}
html_sidebars = {"installation": []}
