# What this snapshot's report opens with. It was added after the run, and is not sealed.
report:
  title: Robustness
  question: Do the verdicts survive our own choices?
