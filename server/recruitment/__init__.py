"""Who a reader is on the platform that sent them."""
