# All that a student needs for the labs:
#   conda env create -f environment.yml && conda activate holdout && jupyter lab
# Staff add the grader to it with `pip install .` at the top of the course.
name: holdout
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - jupyterlab>=4
  - ipykernel>=6.29
  - nbgrader>=0.9.5,<0.10
  - matplotlib-base>=3.8
  - numpy>=2
  - pandas>=2.2
  - scikit-learn>=1.6
  - seaborn>=0.13
  - statsmodels>=0.14.2
