"""The regret loop, many runs of it, how its curves grow, and how long it will take."""
