"""What the staff pages and the API share: forms, lists and the API page."""
