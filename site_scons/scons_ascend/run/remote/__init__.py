"""A client of the Remote Execution API. Only ``endpoint`` can be imported without the extra [remote]."""
