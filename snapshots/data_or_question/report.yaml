# What this snapshot's report opens with. It was added after the run, and is not sealed.
report:
  title: Data or question
  question: Is it the behaviour that collects the data, or the policy that the GVFs ask about?
