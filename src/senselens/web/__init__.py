"""The explorer: a JSON API over one lens, and the page that uses it."""
