"""The frontier of one process: it decides in memory, and journals to the state folder."""
