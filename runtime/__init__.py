"""What a trained model computes, from samples to condition. It is the specification of the generated C."""
