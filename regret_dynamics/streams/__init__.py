"""Where points come from: data sets, adversaries, and a reader's file."""
