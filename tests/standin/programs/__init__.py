"""The stand-in's programs. Each install gets a copy. Tests start them by the hundred, so they import little."""
