"""One module for each kind of feature stage; every module here is found by itself."""
