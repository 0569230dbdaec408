name: proa sandbox
description: Start a throwaway Kubernetes cluster on a Linux runner, and point KUBECONFIG at it.
branding:
  icon: anchor
  color: blue

inputs:
  name:
    description: The sandbox's name, for a job that has several.
    default: default
  nodes:
    description: How many nodes.
    default: "1"
  config:
    description: The path of the server's config.yaml.
  agent-config:
    description: The path of the other nodes' config.yaml.
  ports:
    description: Port mappings, one to a line, each [ADDRESS:]PORT:NODE_PORT.
  mounts:
    description: Files and folders for the nodes, one to a line, each PATH[:NODE_PATH][:ro].
  images:
    description: Archives of images to import, one to a line.
  offline:
    description: Whether the cluster has no route out.
    default: "false"
  wait:
    description: Whether to wait for nodes and DNS, and not for the API alone.
    default: "true"
  timeout:
    description: How long the cluster may take to get ready.
    default: 5m
  release-url:
    description: The folder of a release to install. Without it, a runner that has no proa builds it from this action's source.

outputs:
  kubeconfig:
    description: The path of the administrator's kubeconfig.
    value: ${{ steps.create.outputs.kubeconfig }}

runs:
  using: composite
  steps:
    - name: Install proa
      shell: bash
      env:
        PROA_RELEASE_URL: ${{ inputs.release-url }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" install
    - name: Create the sandbox
      id: create
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_NODES: ${{ inputs.nodes }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_AGENT_CONFIG: ${{ inputs.agent-config }}
        INPUT_PORTS: ${{ inputs.ports }}
        INPUT_MOUNTS: ${{ inputs.mounts }}
        INPUT_IMAGES: ${{ inputs.images }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh" create
