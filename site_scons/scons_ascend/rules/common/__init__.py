"""What the planners of several kinds of target share."""
