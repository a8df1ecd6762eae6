"""What the user handles: buttons, search boxes, sliders."""
