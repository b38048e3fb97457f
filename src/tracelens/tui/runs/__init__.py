"""Many runs: the library behind them, their list, their patterns, and two side by side."""
