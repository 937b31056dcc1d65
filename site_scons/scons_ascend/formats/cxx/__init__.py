"""Reading C++: includes, kernel entries, their parameters and <<<>>> launches."""
