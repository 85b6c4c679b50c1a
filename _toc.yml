format: jb-book
root: notebooks/index
parts:
  - caption: Start here
    chapters:
      - file: book/terms
      - file: book/protocols
  - caption: ANSP
    chapters:
      - file: notebooks/lesson
      - file: book/method
      - file: book/released_code
      - file: notebooks/table1
      - file: notebooks/table2
      - file: notebooks/table3
      - file: notebooks/table4
      - file: notebooks/figure4
      - file: notebooks/figure5
      - file: notebooks/table5
      - file: notebooks/features
      - file: notebooks/table6
      - file: notebooks/figure6
      - file: notebooks/figure7
      - file: notebooks/figure8
      - file: notebooks/table7
      - file: notebooks/readings
      - file: notebooks/control
  - caption: PAN 2020
    chapters:
      - file: notebooks/pan_method
      - file: notebooks/pan_figure3
      - file: notebooks/pan_table1
      - file: notebooks/pan_ensemble
      - file: notebooks/pan_official
  - caption: Why the numbers are what they are
    chapters:
      - file: notebooks/liar_leak
      - file: notebooks/twitter16_leak
      - file: notebooks/date_leak
      - file: notebooks/weibo_leak
      - file: notebooks/pan_selection
  - caption: Beat these numbers
    chapters:
      - file: notebooks/leaderboard
      - file: book/benchmark
      - file: book/extending
  - caption: On your own data
    chapters:
      - file: book/estimator
      - file: notebooks/classifiers
      - file: book/audit
      - file: notebooks/audit_trials
      - file: notebooks/your_data
      - file: book/pan_entry
  - caption: Reference
    chapters:
      - file: book/reproduce
      - file: notebooks/cost
      - file: book/data
      - file: book/deviations
      - file: book/api
      - file: book/bibliography
