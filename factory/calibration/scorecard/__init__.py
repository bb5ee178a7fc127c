"""The scorecard: what the simulated mind predicts, beside what has been published."""
