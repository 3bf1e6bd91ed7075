"""The JSON API. Each module gives the routes for one of the page's views."""
