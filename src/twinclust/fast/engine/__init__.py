"""What the fast twins are built on. It knows no clustering algorithm."""
