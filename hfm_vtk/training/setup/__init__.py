"""What is measured and chosen before the first step."""
