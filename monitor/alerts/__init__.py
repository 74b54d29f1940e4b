"""Rules, the alert lifecycle and delivery."""
