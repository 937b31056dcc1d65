"""A client of the Remote Execution API. All but ``endpoint`` need the extra [remote]."""
