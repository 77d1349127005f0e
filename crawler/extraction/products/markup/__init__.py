"""What a page states for machines: JSON-LD, microdata, RDFa, OpenGraph and script state."""
