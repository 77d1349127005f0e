"""Products as the dashboard and the API show them: listed or stored, with their histories."""
