"""Talk to outside programs and services. A client gives what they said, and no fragment."""
