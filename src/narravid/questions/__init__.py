"""Question-answer triplets from narration: pick answers, write questions, check both."""
