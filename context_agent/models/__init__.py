"""Every kind of model behind one small interface."""
