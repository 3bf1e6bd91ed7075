"""The contrastive matcher: two small towers that bring a use near its concept."""
