"""What is done to any detector's alarms after its threshold."""
