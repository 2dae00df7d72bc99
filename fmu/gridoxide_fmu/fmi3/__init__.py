"""What a native FMU for FMI 3.0 says of itself: its arrays, its description and its terminals."""
