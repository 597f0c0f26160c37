import jax

slope = jax.jit(jax.grad(lambda x: (x @ x).sum()))(jax.numpy.ones((3, 3)))
print(f"result={slope.sum()} on {jax.default_backend()}")
