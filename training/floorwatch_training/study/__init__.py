"""The comparative study of Droghini et al., and that of Kumar and Raj on fusion."""
