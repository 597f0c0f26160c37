import openmm

system, bond = openmm.System(), openmm.HarmonicBondForce()
bond.addBond(system.addParticle(1), system.addParticle(1), 1, 10)
system.addForce(bond)
context = openmm.Context(system, openmm.VerletIntegrator(0.001))
context.setPositions([(0, 0, 0), (2, 0, 0)])
context.getIntegrator().step(100)
print(f"result={context.getState(energy=True).getPotentialEnergy()} on {context.getPlatform().getName()}")
