"""From a spider's request to an entry in the frontier."""
