"""What the learner writes and agents read: skills, rules, the graph, the index and recall."""
