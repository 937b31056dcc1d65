"""A client of the Remote Execution API. All but ``endpoint`` and ``signals`` need the extra [remote]."""
