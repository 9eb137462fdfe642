"""Sphinx settings. The build needs no network."""

import warnings

from matplotlib import MatplotlibDeprecationWarning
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
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates"]
default_role = "literal"
# Docstrings quote parameter values, which must survive being copied.
smartquotes = False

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
    "plot_next_hospital.py",
    "plot_credible_sets.py",
    "plot_fine_mapping.py",
    "plot_survival.py",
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
    "min_reported_time": float("inf"),
    "show_signature": False,
}
# An example must not show chains that disagree, unless it says so, or print warnings.
warnings.filterwarnings("error", category=ConvergenceWarning)
warnings.filterwarnings("error", category=MatplotlibDeprecationWarning)

html_theme = "pydata_sphinx_theme"
html_title = project
html_show_copyright = False
html_show_sourcelink = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]
# Only an estimator's page is long enough to need its contents. Samples need the width.
html_theme_options = {
    "secondary_sidebar_items": {"generated/sklearn_bayes_hd.[A-Z]*": ["page-toc"]}
}
html_sidebars = {"installation": []}
