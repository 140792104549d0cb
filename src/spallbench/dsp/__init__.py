"""Pure signal functions and bearing kinematics."""
