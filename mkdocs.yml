site_name: gridoxide
site_description: Power-grid transient stability, alone or in a co-simulation
strict: true
use_directory_urls: false
hooks: [docs/site_hooks.py]
exclude_docs: |
  /*.py
  __pycache__/
not_in_nav: /models/*.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from another host.

extra_css: [site.css]

markdown_extensions:
  - tables
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that a link works there too.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - Tutorial:
      - tutorial/files.md
      - tutorial/fault.md
      - tutorial/verdict.md
      - tutorial/partner.md
  - Guides:
      - Study a grid:
          - guides/verdict.md
          - guides/report.md
          - guides/clearing-time.md
          - guides/screening.md
          - guides/small-signal.md
          - guides/split.md
          - guides/python.md
      - Learn from a run:
          - guides/sensitivities.md
          - guides/fit.md
          - guides/learned-models.md
          - guides/estimator.md
          - guides/optimise.md
      - Couple a partner:
          - guides/helics.md
          - guides/ports.md
          - guides/stiff-partner.md
          - guides/helics-ports.md
          - guides/helics-commands.md
          - guides/helics-trouble.md
          - guides/fmu.md
          - guides/native-fmu.md
          - guides/modelica.md
          - guides/fmi3.md
          - guides/blocks.md
      - Model the grid:
          - guides/loads.md
          - guides/wind.md
          - guides/dc-links.md
          - guides/slow-controls.md
          - guides/protection.md
          - guides/writing-a-model.md
          - guides/writing-a-device.md
  - Examples:
      - configs/README.md
      - examples/demo.md
      - examples/distribution.md
      - examples/communication.md
      - examples/market.md
      - examples/openmodelica.md
      - examples/district-heating.md
      - examples/recovery.md
      - examples/collapse.md
      - examples/north-south.md
  - Reference:
      - reference/command-line.md
      - reference/study-file.md
      - reference/signals.md
      - reference/case-files.md
      - reference/verdict.md
      - reference/screening.md
      - reference/small-signal.md
      - reference/sensitivities.md
      - reference/fit.md
      - python.md
      - Models: models/README.md
      - reference/wind.md
      - reference/dc-links.md
      - reference/modelling.md
      - reference/platforms.md
      - Co-simulation:
          - reference/helics.md
          - reference/helics-ports.md
          - reference/helics-messages.md
          - reference/helics-config.md
          - reference/ports.md
          - reference/split.md
          - reference/blocks.md
          - reference/fmu.md
          - reference/native-fmu.md
          - reference/modelica.md
          - reference/fmi3.md
      - Method and evidence:
          - reference/method.md
          - reference/validation.md
          - reference/robustness.md
          - reference/performance.md
          - reference/coupled-speed.md
      - For developers:
          - reference/development.md
          - reference/assembly.md
