"""Reading the manual's pages, and doing what they say."""
