"""An experiment as one file, which another installation imports and reproduces."""
