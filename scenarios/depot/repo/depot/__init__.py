"""The back office of a parts depot: stock, buying, selling and billing."""

VERSION = "2.6.0"
