"""The core: everyday scales that are fitted to thousands of labelled senses."""
