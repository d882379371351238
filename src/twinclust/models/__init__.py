"""Estimators: they check input, pick a twin and compose its calls. No loop over rows lives here."""
