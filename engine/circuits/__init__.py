"""Programs that grow filters of inductors and capacitors, and the solver that judges them."""
