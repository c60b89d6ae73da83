"""What is seen of the fields, and how hard that pulls on them."""
