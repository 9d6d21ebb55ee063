"""The native solver on a one-dimensional grid."""
