# conda env create -f environment.yml, from the checkout. It also brings the three word-vector tables.
name: ansp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - libarchive  # bsdtar, which unpacks Twitter16's replies.rar
  - spacy=3.8
  - spacy-model-en_core_web_lg=3.8.0
  - spacy-model-es_core_news_md=3.8.0
  - spacy-model-zh_core_web_md=3.8.0
  - pip:
      - torch==2.13.0
      - --editable .[lab,sentences]
